# One lasting shell, which reads tokens and answers as driver.sh does.
param([string]$__command, [string]$__state, [string]$__folder)

$ProgressPreference = 'SilentlyContinue'
[Console]::OutputEncoding = $OutputEncoding = New-Object Text.UTF8Encoding $false
Set-Location -LiteralPath $__folder
if (Test-Path -LiteralPath $__state) {
  $__saved = Import-Clixml -LiteralPath $__state
  foreach ($__name in $__saved.Variables.Keys) {
    [Environment]::SetEnvironmentVariable($__name, $__saved.Variables[$__name])
  }
  Set-Location -LiteralPath $__saved.Folder -ErrorAction SilentlyContinue
}

[Console]::Write('<shell:ready:0>')
while ($__token = [Console]::ReadLine()) {
  [Console]::Write("<${__token}:start:0>")
  $global:LASTEXITCODE = 0
  $__succeeded = $true
  try {
    # Only the command's own last statement knows whether it succeeded.
    $__block = [ScriptBlock]::Create([IO.File]::ReadAllText($__command) + "`n`n" + '$__succeeded = $?')
    do { . $__block | Out-Host } while ($false)
  } catch {
    [Console]::WriteLine($_.ToString())
    $__succeeded = $false
  }
  $__code = if ($__succeeded) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }
  $ErrorActionPreference = 'Continue'
  if (Test-Path -LiteralPath $__command) {
    @{ Folder = $PWD.Path; Variables = [Environment]::GetEnvironmentVariables() } | Export-Clixml -LiteralPath $__state
  }
  [Console]::Write("<${__token}:end:${__code}>")
}
