from benchbox.extraction.clip_features import StoredMasks, run_length_decode, run_length_encode

encode, decode = run_length_encode, run_length_decode
__all__ = ["StoredMasks", "encode"]
