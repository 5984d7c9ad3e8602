description: EURECOM (i), session 1 against session 2, seven variations each
gallery:
  session: 1
  variation: [Neutral, Smile, LightOn, OpenMouth, OcclusionEyes, OcclusionMouth, OcclusionPaper]
probes:
  session: 2
  variation: [Neutral, Smile, LightOn, OpenMouth, OcclusionEyes, OcclusionMouth, OcclusionPaper]
by: variation
weights: {3dlbp: 0.6, sigmoid: 0.4}
published: {3dlbp: 80.9, sigmoid: 77.8, fusion: 90.75, VGG cosine: 13.9}
