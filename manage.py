#!/usr/bin/env python
from readerstudy.cli import main

if __name__ == "__main__":
    main()
