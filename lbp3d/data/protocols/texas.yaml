description: Texas 3DFRD, each person's first scan against all their others
gallery: {}
enroll: first
probes: {}
