"""Where the project meets the Hugging Face Hub and other harnesses."""
