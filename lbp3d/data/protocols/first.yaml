description: Each person's first scan against the others
gallery: {}
enroll: first
probes: {}
