# GitHub's own actions and this one are named by tag, since the examples are there to be copied.
rules:
  unpinned-uses:
    config:
      policies:
        actions/*: ref-pin
        org/kreplay-action: ref-pin
        "*": hash-pin
