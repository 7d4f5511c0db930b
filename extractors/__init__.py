"""Text in, evidence out. Nothing here touches the index."""
