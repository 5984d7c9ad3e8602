description: FRGC v2, each person's first validation scan against the others
gallery: {season: [Fall2003, Spring2004]}
enroll: first
probes: {season: [Fall2003, Spring2004]}
by: season
