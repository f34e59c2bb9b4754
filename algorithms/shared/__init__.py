"""What several tools have in common: parameters of their dialogs, and reading patches, samples and maps."""
