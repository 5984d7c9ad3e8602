description: Lock3DFace, the first neutral clip against the others, by each clip's first frame
gallery: {subset: NU, frame: 1}
enroll: first
probes: {frame: 1}
by: subset
