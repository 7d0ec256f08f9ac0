"""What a simulated day comes to, whichever engine ran it."""
