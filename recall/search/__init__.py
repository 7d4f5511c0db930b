"""The ranked routes: keyword, vector, hybrid and regex search under any filter."""
