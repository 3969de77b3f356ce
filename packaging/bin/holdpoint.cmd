@echo off
rem The packaged command line, which runs on the Node in the package.
"%~dp0..\app.asar.unpacked\node_modules\node\bin\node.exe" "%~dp0..\app.asar.unpacked\bin\holdpoint.js" %*
