from ascend_opcheck.cli import main

main()
