"""What users do with pictures and models: documents, steps, recipes, batches and recovery. No Qt."""
