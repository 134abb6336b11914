"""Colours, styled lines and the plain widgets that the others are built on."""
