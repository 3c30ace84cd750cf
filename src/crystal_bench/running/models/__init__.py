"""Ask a language model: the clients, what counts as a failure, and the journal of replies."""
