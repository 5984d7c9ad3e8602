"""What training sees: the corpus, batches, augmentation, sampling and pairs."""
