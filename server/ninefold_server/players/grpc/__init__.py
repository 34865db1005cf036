"""Bots that speak the Play protocol, whether remote or launched here."""
