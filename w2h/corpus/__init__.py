"""From text to words, phrases and mined pairs."""
