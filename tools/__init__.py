"""What users run: the command line, the build flow, the trainer, importers and plots."""
