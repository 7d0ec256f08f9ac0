"""Cutting an image into objects: superpixels, merged at three scales."""
