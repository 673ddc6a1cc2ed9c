"""Rollouts: a new CompositionRevision reaches its XRs in waves, and halts if it breaks them.

| Where | Record | Module |
|---|---|---|
| The Composition's annotations | The waves, the pause, the timeout and whether to wait for approval | `policy` |
| The revision's annotations | Whether it is released to all XRs, approved, or undone | `release` |
| The revision's status | The phase, the wave, and the XRs that are about to be moved | `decide` |
| An XR's annotation | The wave that admitted it, and how healthy it was then | `admission` |

An XR never moves itself to a revision that is not released. The rollout's controller moves it, by setting its
`compositionRevisionRef`. So a cache that is behind can make an XR late, but never early.
"""
