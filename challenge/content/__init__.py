"""What organizers publish besides the dataset: extra files, and images in their texts."""
