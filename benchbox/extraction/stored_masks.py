from benchbox.extraction.clip_features import StoredMasks, run_length_encode

encode = run_length_encode
__all__ = ["StoredMasks", "encode"]
