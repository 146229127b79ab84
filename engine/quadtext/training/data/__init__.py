"""Training samples: loading, cropping and augmentation."""
