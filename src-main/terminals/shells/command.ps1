# Runs one command for driver.ps1. It is a script of its own, so that `exit` ends this script and not the shell.
try {
  $__text = [IO.File]::ReadAllText($__command)
  $__statements = @([ScriptBlock]::Create($__text).Ast.EndBlock.Statements)
  $__errorBefore = $Error | Select-Object -First 1
  $__endsInPipeline = $false
  if ($__statements) {
    $__endsInPipeline = $__statements[-1] -is [Management.Automation.Language.PipelineAst]
    # Only the command's own last statement knows whether it succeeded, and `return` skips all but a `finally`.
    $__text = $__text.Insert($__statements[0].Extent.StartOffset, "try {`n") + "`n" + '} finally { $__succeeded = $? }'
  } else {
    $__succeeded = $true
  }
  # This loop absorbs a stray `break` or `continue`.
  do { . ([ScriptBlock]::Create($__text)) } while ($false)
  # Version 5.1 fails a program that exits with 0 if its stderr is redirected and it has written there. That is put
  # right only for a last statement that surely ran, unlike the one in `if ($?) { ... }`.
  $__errorAfter = $Error | Select-Object -First 1
  $__wroteToStderr = $__errorAfter -ne $__errorBefore -and (__Test-Stderr $__errorAfter)
  if ($__endsInPipeline -and $__wroteToStderr -and -not $LASTEXITCODE) { $__succeeded = $true }
} catch {
  $__succeeded = $false
  $_.Exception.GetBaseException().Message
}
$__exited = $false
