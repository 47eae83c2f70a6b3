"""The jump diffusion over weighted forests (Gadat 2008)."""
