"""Trainers, which learn a vocabulary from text."""
