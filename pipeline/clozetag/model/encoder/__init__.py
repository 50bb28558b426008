"""The masked language model: packed prompts, verbalizers and runtimes."""
