from ironsieve.cli import main

main()
