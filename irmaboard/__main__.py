from irmaboard.cli import main

main()
