"""Model names, servers, and the check that the right weights answer."""
