"""Other crates' tests, run on tokaido and on upstream tokio.

A suite (`suites`) is laid out as a package (`package`), built (`build`), run (`execute`), and
judged against upstream's results (`verdict`). `seeded` runs it again under seeds.
"""
