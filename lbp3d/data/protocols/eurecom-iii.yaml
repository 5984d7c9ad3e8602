description: EURECOM (iii), session 1 against the neutral scans of session 2
gallery:
  session: 1
  variation: [Neutral, Smile, LightOn, OpenMouth, OcclusionEyes, OcclusionMouth, OcclusionPaper]
probes: {session: 2, variation: Neutral}
weights: {3dlbp: 0.6, sigmoid: 0.4}
published: {3dlbp: 96.1, sigmoid: 94.1, fusion: 96.1, VGG cosine: 13.5, Lee et al.: 78.8}
