"""What jitted code is built on."""
