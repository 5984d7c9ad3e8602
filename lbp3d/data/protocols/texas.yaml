description: Texas 3DFRD, each person's first scan of the test partition against the others
gallery: {partition: test}
enroll: first
probes: {partition: test}
