def harness_digest() -> str:
    return "dev"
