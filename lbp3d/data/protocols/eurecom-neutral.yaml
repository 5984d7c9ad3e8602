description: EURECOM, the neutral scan of session 1 against all others but the profiles
gallery: {session: 1, variation: Neutral}
probes:
  variation: [Neutral, Smile, LightOn, OpenMouth, OcclusionEyes, OcclusionMouth, OcclusionPaper]
by: variation
