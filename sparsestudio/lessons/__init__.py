"""Lessons: their texts, and the demonstrations that the engine computes for them. No Qt."""
