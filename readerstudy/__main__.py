from readerstudy.cli import main

main()
