"""Cuts CSV bytes into rows and cells."""
