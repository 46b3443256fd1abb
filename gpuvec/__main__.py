from gpuvec.cli import main

main()
