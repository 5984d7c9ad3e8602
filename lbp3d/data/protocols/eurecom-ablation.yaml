description: EURECOM, session 1 against session 2, without the paper occlusion
gallery:
  session: 1
  variation: [Neutral, Smile, LightOn, OpenMouth, OcclusionEyes, OcclusionMouth]
probes:
  session: 2
  variation: [Neutral, Smile, LightOn, OpenMouth, OcclusionEyes, OcclusionMouth]
by: variation
weights: {3dlbp: 0.6, sigmoid: 0.4}
