from leadline.plugin.cli import main

main()
