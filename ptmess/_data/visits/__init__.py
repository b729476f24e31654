"""Measurements that are repeated over follow-up."""
