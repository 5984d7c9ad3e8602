# Neighbouring frames are near copies, so only the people who were recorded twice give fair probes.
description: BIWI, each person's first frame against the second recordings
gallery: {session: 1}
enroll: first
probes: {session: 2}
by: sequence
