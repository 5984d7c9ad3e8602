description: EURECOM (ii), session 1 against three unoccluded variations of session 2
gallery:
  session: 1
  variation: [Neutral, Smile, LightOn, OpenMouth, OcclusionEyes, OcclusionMouth, OcclusionPaper]
probes: {session: 2, variation: [Neutral, Smile, LightOn]}
by: variation
weights: {3dlbp: 0.6, sigmoid: 0.4}
published: {3dlbp: 90.2, sigmoid: 89.2, fusion: 98.0, VGG cosine: 14.8, Lee et al.: 80.8}
