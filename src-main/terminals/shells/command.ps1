# Runs one command for driver.ps1. It is a script of its own, so that `exit` ends this script and not the shell.
try {
  $__text = [IO.File]::ReadAllText($__command)
  $__ast = [ScriptBlock]::Create($__text).Ast
  $__start = 0
  foreach ($__header in @($__ast.UsingStatements) + $__ast.ParamBlock) {
    if ($__header) { $__start = $__header.Extent.EndOffset }
  }
  # Only the command's own last statement knows whether it succeeded, and `return` skips all but a `finally`.
  $__text = $__text.Insert($__start, ";try {`n") + "`n" + '} finally { $__succeeded = $? }'
  $__last = $__ast.EndBlock.Statements | Select-Object -Last 1
  $__errorBefore = $Error | Select-Object -First 1
  # This loop absorbs a stray `break` or `continue`.
  do { . ([ScriptBlock]::Create($__text)) } while ($false)
  # Version 5.1 fails a program that exits with 0 if its stderr is redirected and it has written there. That is put
  # right only for a last statement that surely ran, unlike the one in `if ($?) { ... }`.
  $__errorAfter = $Error | Select-Object -First 1
  $__wroteToStderr = $__errorAfter -ne $__errorBefore -and (__Test-Stderr $__errorAfter)
  $__endsInPipeline = $__last -is [Management.Automation.Language.PipelineAst]
  if ($__endsInPipeline -and $__wroteToStderr -and -not $LASTEXITCODE) { $__succeeded = $true }
} catch {
  $__succeeded = $false
  $_.Exception.GetBaseException().Message
}
$__exited = $false
