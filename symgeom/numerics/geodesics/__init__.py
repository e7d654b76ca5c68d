"""Geodesics from a numeric metric and connection. Arrays have their tensor axes first and their batch axes last."""
