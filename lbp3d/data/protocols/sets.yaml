description: The gallery set against the probes and strangers
gallery: {set: gallery}
probes: {set: [probes, probe, strangers]}
