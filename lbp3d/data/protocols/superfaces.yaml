description: Florence SuperFaces, scanner meshes against Kinect frames
gallery: {kind: mesh}
probes: {kind: frame}
